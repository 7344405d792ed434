<?xml version="1.0" encoding="UTF-8"?>
<!-- A file into a table, with checked parameters. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="importOrders">
    <batch:description>Loads one day's orders.</batch:description>
    <batch:step id="load">
      <batch:tasklet transaction-manager="transactionManager">
        <batch:chunk reader="input" processor="check" writer="insertOrders" commit-interval="${chunk.size}"/>
        <batch:transaction-attributes propagation="REQUIRED" isolation="READ_COMMITTED" timeout="60"/>
      </batch:tasklet>
    </batch:step>
    <batch:validator>
      <bean class="org.springframework.batch.core.job.DefaultJobParametersValidator"
          p:requiredKeys="input,day" p:optionalKeys="minimum"/>
    </batch:validator>
  </batch:job>

  <bean id="input" parent="orderFile" scope="step" p:resource="file:#{jobParameters['input']}"/>

  <bean id="check" class="shop.OrderCheck" scope="step" p:minimumQuantity="#{jobParameters[minimum]}"/>
</beans>
