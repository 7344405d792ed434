<?xml version="1.0" encoding="UTF-8"?>
<!-- A file through a queue into a table, with the best effort of a transacted session. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>
  <import resource="common/messages.xml"/>

  <batch:job id="relay">
    <batch:step id="publish" next="consume">
      <batch:tasklet>
        <batch:chunk reader="input" writer="send" commit-interval="4"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="consume">
      <batch:tasklet>
        <batch:chunk reader="receive" writer="insertOrders" commit-interval="4" reader-transactional-queue="true"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="input" parent="orderFile" scope="step" p:resource="file:#{jobParameters['input']}"/>

  <bean id="connectionFactory" class="org.springframework.jms.connection.CachingConnectionFactory">
    <constructor-arg>
      <bean class="org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory"
          c:_0="${broker.url}" c:_1="${broker.user}" c:_2="${broker.password}"/>
    </constructor-arg>
  </bean>
</beans>
