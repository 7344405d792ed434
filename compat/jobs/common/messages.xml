<?xml version="1.0" encoding="UTF-8"?>
<!-- Orders as JSON in text messages. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd">

  <bean id="orderMessages" class="org.springframework.jms.support.converter.MappingJackson2MessageConverter"
      p:targetType="TEXT" p:typeIdPropertyName="_type"/>

  <bean id="orderQueue" class="org.springframework.jms.core.JmsTemplate"
      p:connectionFactory-ref="connectionFactory" p:defaultDestinationName="${queue.orders}"
      p:messageConverter-ref="orderMessages" p:sessionTransacted="true" p:receiveTimeout="1000"/>

  <bean id="send" class="org.springframework.batch.item.jms.JmsItemWriter" p:jmsTemplate-ref="orderQueue"/>
  <bean id="receive" class="org.springframework.batch.item.jms.JmsItemReader" p:jmsTemplate-ref="orderQueue" p:itemType="shop.Order"/>
</beans>
