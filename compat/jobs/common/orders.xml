<?xml version="1.0" encoding="UTF-8"?>
<!-- Orders as lines and as rows. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd">

  <bean id="orderLines" class="org.springframework.batch.item.file.mapping.DefaultLineMapper">
    <property name="lineTokenizer">
      <bean class="org.springframework.batch.item.file.transform.DelimitedLineTokenizer" p:names="${orders.columns}"/>
    </property>
    <property name="fieldSetMapper">
      <bean class="org.springframework.batch.item.file.mapping.BeanWrapperFieldSetMapper" p:targetType="shop.Order"/>
    </property>
  </bean>

  <bean id="orderFile" abstract="true" class="org.springframework.batch.item.file.FlatFileItemReader"
      p:linesToSkip="1" p:lineMapper-ref="orderLines"/>

  <bean id="orderAsLine" class="org.springframework.batch.item.file.transform.DelimitedLineAggregator">
    <property name="delimiter" value=";"/>
    <property name="fieldExtractor">
      <bean class="org.springframework.batch.item.file.transform.BeanWrapperFieldExtractor" p:names="${orders.columns}"/>
    </property>
  </bean>

  <bean id="orderRows" class="org.springframework.jdbc.core.BeanPropertyRowMapper" c:mappedClass="shop.Order"/>

  <bean id="insertOrders" class="org.springframework.batch.item.database.JdbcBatchItemWriter">
    <property name="dataSource" ref="dataSource"/>
    <property name="sql">
      <value><![CDATA[
        INSERT INTO orders (id, customer, quantity, price) VALUES (:id, :customer, :quantity, :price)
      ]]></value>
    </property>
    <property name="itemSqlParameterSourceProvider">
      <bean class="org.springframework.batch.item.database.BeanPropertyItemSqlParameterSourceProvider"/>
    </property>
  </bean>
</beans>
